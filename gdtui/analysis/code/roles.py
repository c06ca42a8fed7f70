"""What a parameter is for, from its name."""

import re
from collections.abc import Collection, Sequence
from functools import cache

AFFIX = re.compile(
    r"^(?:init|initial|start|starting|current|curr|cur|old|train|training|the)_"
    r"|_(?:init|initial|start|current|curr|cur|now|in|old|train|data|values?|vals?|arr|array|list|vec|vector|matrix)$"
)
SPELLINGS = {
    # A name that fits several roles takes the first that no clearer name has taken.
    "ones|x_?(b|bias|aug|ones|design|with_?(bias|ones|intercept))|design": "X",
    "[tx]?x[s_]?|x_\\w+|features?|inputs?": "X",
    "(y_?)?(pred(s|icted|ictions?)?|hat|prob(s|a|abilities)?)|h|p|outputs?": "prediction",
    "ys?|y_\\w+|targets?|labels?|actual|t": "y",
    "points|data(set)?": "points",
    "(w|theta|beta|b|t)_?1|ws?|weights?|thetas?|slope|coef(s|f|fs|ficients?)?|param(eter)?s|θ": "w",
    "b|bias|intercept|c": "b",
    "b_?0": "b w",
    "(w|theta|beta|t)_?0": "w b",
    "beta": "w zero",
    "m": "w rows",
    "a|k": "w alpha",
    "lr|l_?rate|learn(ing)?_?(rate|step)\\w*|eta0?|step_?size|rate|η|α": "alpha",
    "alpha|l|gamma": "alpha zero",
    "step": "alpha steps",
    "((n|nb|no|num|number|max|total)_?(of_)?)?(steps|it(er(ation)?)?s?|itrs?|epochs?)(_num|_count)?": "steps",
    "n": "steps rows",
    "(n|num)_(samples|rows|examples|points)": "rows",
    "(mini_?)?batch(_?size)?|bs": "batch",
    "(n|num)_(features|columns|cols)": "columns",
    "(cost|loss)_?(f|fn|func|function)|compute_(cost|loss)": "cost",
    "grad(ient)?_?(f|fn|func|function)?|compute_gradients?": "gradient",
    "_?lam(bda|bd|da|b)?_?|lmbda|l[12]|reg\\w*|λ": "zero",
    "(l[12]|ridge|lasso)_\\w+|lam(bda)?_\\w+|ridge|penalty|weight_decay": "zero",
    "momentum|verbose|print_cost|seed|random_state": "zero",
    "tol(erance)?|eps(ilon)?|precision|(stopping_)?threshold": "tolerance",
}
REPEATABLE = ("zero", "rows", "tolerance")


@cache
def meanings(name: str) -> tuple[str, ...]:
    snake = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
    for word in (AFFIX.sub("", snake).rstrip("_"), snake):
        for pattern, roles in SPELLINGS.items():
            if re.fullmatch(pattern, word):
                return tuple(roles.split())
    return ()


def means(name: str, role: str) -> bool:
    """Whether a variable surely has this role. Outside a signature, a single letter can be anything."""
    return meanings(name)[:1] == (role,) and (len(name) > 1 or name in "XxYywWbLα")


def assign(names: Sequence[str], required: Collection[str]) -> dict[str, str]:
    """The role of each parameter that needs a value. An unknown name takes the next role that is missing."""
    roles: dict[str, str] = {}
    has_alpha = any("alpha" in meanings(name)[:1] for name in names)
    for name in sorted(names, key=lambda name: (len(meanings(name)), name == "m")):
        free = [role for role in meanings(name) if role in REPEATABLE or role not in roles.values()]
        if name.lower() == "n" and not has_alpha:
            free = ["rows"]
        if free and (name in required or free[0] not in ("tolerance", "cost", "gradient", "prediction")):
            roles[name] = free[0]
    if "y" in roles.values():
        roles = {name: "X" if role == "points" else role for name, role in roles.items()}
    taken = {*roles.values(), *(("X", "y") if "points" in roles.values() else ())}
    wanted = ("X", "y", "alpha", "steps") if taken & {"alpha", "steps"} else ("X", "y", "w", "b")
    unknown = [name for name in names if name in required and name not in roles]
    return roles | dict(zip(unknown, [role for role in wanted if role not in taken], strict=False))
