"""Stand-ins for plotting libraries, installed or not, and for tqdm and IPython where they are missing."""

from __future__ import annotations

import builtins
import importlib
import itertools
import os
import sys
from collections.abc import Sequence
from functools import partial
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from .after_import import after_import, find_elsewhere
from .stand_ins import ANSWERS, ANYTHING, Colours, Progress, StandIn, axes, is_special

PLOTTING = ("matplotlib", "mpl_toolkits", "pylab", "seaborn", "plotly", "matplotlib_inline", "scienceplots")
NEED_A_DISPLAY = ("pandas.plotting._matplotlib", "tqdm.notebook")
IF_MISSING = ("tqdm", "IPython")
PYPLOT_NAMES = """
    annotate arrow autoscale axes axhline axhspan axis axvline axvspan bar barh box boxplot cla clabel clf clim close
    cm colorbar contour contourf draw errorbar figtext figure fill fill_between gca gcf get_cmap gray grid hist hist2d
    hlines imread imsave imshow ioff ion legend loglog margins matshow minorticks_on pause pcolor pcolormesh pie plot
    polar quiver rc rcParams savefig sca scatter semilogx semilogy setp show stem step streamplot style subplot
    subplot2grid subplots subplots_adjust suptitle text tick_params tight_layout title twinx twiny vlines
    waitforbuttonpress xlabel xlim xscale xticks ylabel ylim yscale yticks Circle Line2D Polygon Rectangle
"""
DATA_FUNCTIONS = ("imread", "load_dataset", "get_dataset_names", "get_sample_data", "get_test_data")
"""These give data, not pictures, so they come from the real library."""

_unplayed: list[Animation] = []
_real_modules: dict[str, ModuleType] = {}


def install() -> None:
    os.environ["MPLBACKEND"] = "agg"  # for the real library, and for programs that the script starts
    sys.meta_path.insert(0, _FINDER)
    for name, value in (("get_ipython", ANYTHING), ("display", _display)):
        vars(builtins).setdefault(name, value)
    # It computes with the sizes of what it draws.
    after_import("sklearn.tree", lambda tree: setattr(tree, "plot_tree", ANYTHING))


def reset() -> None:
    _unplayed.clear()


class Animation(StandIn):
    """As `FuncAnimation`. The descent may be in its function, so that runs once through when it is shown or saved."""

    def __init__(
        self, fig: Any, func: Any, frames: Any = None, init_func: Any = None, fargs: Any = None, **options: Any
    ) -> None:
        self._draw, self._start, self._arguments = func, init_func, fargs or ()
        self._frames = frames
        if frames is None:
            self._frames = options.get("save_count") or 100
        _unplayed.append(self)

    def _each_frame(self) -> Any:
        if callable(self._frames):
            return self._frames()
        return self._frames if hasattr(self._frames, "__iter__") else range(self._frames)

    def save(self, *args: Any, **options: Any) -> str:
        if self in _unplayed:
            _unplayed.remove(self)
        if self._start:
            self._start()
        else:  # matplotlib starts with the first frame instead
            for frame in itertools.islice(self._each_frame(), 1):
                self._draw(frame, *self._arguments)
        for frame in self._each_frame():
            self._draw(frame, *self._arguments)
        return ""

    to_jshtml = to_html5_video = save


def _show(*args: Any, **options: Any) -> None:
    while _unplayed:
        _unplayed[0].save()


def _display(*values: Any, **options: Any) -> None:
    for value in values:
        if not isinstance(value, StandIn):
            print(value)


def _subplots(*args: Any, **options: Any) -> tuple[Any, Any]:
    return ANYTHING, axes(*args, **options)


def _trange(*args: int, **options: Any) -> Progress:
    return Progress(range(*args))


def _is_plotting(name: str) -> bool:
    return name.partition(".")[0] in PLOTTING


def _call_real(module: str, function: str, /, *args: Any, **options: Any) -> Any:
    """Call the real library, which takes the stand-ins' place for that long."""
    stand_ins = {name: sys.modules.pop(name) for name in list(sys.modules) if _is_plotting(name)}
    sys.modules.update(_real_modules)
    sys.meta_path.remove(_FINDER)
    try:
        return getattr(importlib.import_module(module), function)(*args, **options)
    finally:
        sys.meta_path.insert(0, _FINDER)
        _real_modules.update({name: sys.modules.pop(name) for name in list(sys.modules) if _is_plotting(name)})
        sys.modules.update(stand_ins)


MODULE_ANSWERS: dict[str, Any] = {
    **ANSWERS,
    "subplots": _subplots,
    "show": _show,
    "FuncAnimation": Animation,
    "display": _display,
    **dict.fromkeys(("tqdm", "tqdm_notebook"), Progress),
    **dict.fromkeys(("trange", "tnrange"), _trange),
}
SUBMODULES = {
    "matplotlib": ("pyplot", "pylab", "animation", "image", "cbook"),
    "mpl_toolkits.mplot3d": ("axes3d",),
    "plotly": ("express", "data"),
    "plotly.express": ("data",),
    "tqdm": ("auto", "notebook", "autonotebook"),
    "IPython": ("display",),
}
"""Those that have answers of their own, and so must be modules even in `from matplotlib import pyplot`."""


class _Module(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if is_special(name):
            raise AttributeError(name)
        if name in SUBMODULES.get(self.__name__, ()):
            return importlib.import_module(f"{self.__name__}.{name}")
        if name in DATA_FUNCTIONS or self.__name__ in ("plotly.data", "plotly.express.data"):
            return partial(_call_real, self.__name__, name)
        if self.__name__ == "matplotlib.cm":
            return Colours()
        return MODULE_ANSWERS.get(name, ANYTHING)

    def __call__(self, *args: Any, **options: Any) -> Any:
        """Importing `a.b` sets `b` on `a`, where the real library may have a function of that name."""
        return ANYTHING


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        package = name.partition(".")[0]
        if name in IF_MISSING:
            installed = find_elsewhere(name, path, self)
            if installed is not None:
                return installed
        elif not (package in PLOTTING or name in NEED_A_DISPLAY or isinstance(sys.modules.get(package), _Module)):
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Module(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        names = vars(module)
        names["__version__"] = "99.0.0"
        names["__all__"] = []
        if module.__name__ == "matplotlib.pyplot":
            names["__all__"] = PYPLOT_NAMES.split()
        elif module.__name__ in ("pylab", "matplotlib.pylab"):
            offered = _pylab_names()
            names.update(offered, __all__=[*offered, *PYPLOT_NAMES.split()])
        elif module.__name__.startswith("tqdm"):
            names["__all__"] = ["tqdm", "trange", "tqdm_notebook", "tnrange"]
        elif module.__name__ == "IPython.display":
            names["__all__"] = ["display", "clear_output", "HTML", "Image", "Latex", "Markdown", "Math"]
        elif module.__name__ == "IPython":
            names["get_ipython"] = lambda: None  # libraries ask this to learn whether they are in a notebook
        elif module.__name__.startswith("mpl_toolkits.mplot3d"):
            names["__all__"] = ["Axes3D"]
        elif module.__name__ == "matplotlib":
            names["__all__"] = ["cm", "colors", "pyplot", "rc", "rcParams", "use"]


def _pylab_names() -> dict[str, Any]:
    """A script that imports pylab is asking for NumPy too."""
    names: dict[str, Any] = {}
    for source in ("numpy", "numpy.fft", "numpy.random", "numpy.linalg"):
        module = importlib.import_module(source)
        names.update({name: getattr(module, name) for name in module.__all__ if not is_special(name)})
    for name in ("abs", "bool", "bytes", "max", "min", "pow", "round"):  # pylab leaves these to Python
        names.pop(name, None)
    for name, source in (("np", "numpy"), ("plt", "matplotlib.pyplot"), ("mpl", "matplotlib")):
        names[name] = importlib.import_module(source)
    return names


_FINDER = _Finder()
