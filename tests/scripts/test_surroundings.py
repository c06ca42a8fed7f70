import os
import subprocess
import sys
from pathlib import Path

import gdtui

INSTALL = """
import sys
from gdtui.scripts.recorder.surroundings import WaitsForInput, drew_unseeded, install, reset
install()
reset()
assert 'numpy' not in sys.modules
"""


def python(script):
    environment = {**os.environ, "PYTHONPATH": str(Path(gdtui.__file__).parents[1])}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_plots_accept_any_use():
    python(f"""{INSTALL}
import matplotlib.pyplot as plt, seaborn as sns, plotly.graph_objects as go
from matplotlib import animation, cm
from mpl_toolkits.mplot3d import Axes3D
fig, (a, b) = plt.subplots(1, 2)
line, = a.plot([1])
counts, *rest = plt.hist([1])
fig, axes = plt.subplots(2, ncols=3)
assert len(list(axes.flat)) == 6 and len(axes[:, 0]) == 2 and len(axes.reshape(-1)) == 6
assert len(list(zip(cm.jet(range(12)), sns.color_palette('husl', 12)))) == 12
plt.rcParams['font.size'] = 2 * a.get_position().x0
with plt.style.context('ggplot'):
    go.Figure().show()
class Arrow(Axes3D):
    pass
Arrow(fig).draw()
frames = []
animation.FuncAnimation(fig, frames.append, frames=3, init_func=list)
plt.show()
assert frames == [0, 1, 2]
""")


def test_plots_beside_numpy_and_pandas():
    python(f"""{INSTALL}
from pylab import *
plot(linspace(*xlim(), 3), randn(3))
assert max(1, 2) == 2 and np.sum(array([1, 2])) == 3
assert len(np.ravel(subplots(2, 2)[1])) == 4
np.atleast_1d(gca())[0].plot(); np.array(subplots(2)[1])[1].plot()
import pandas as pd
table = pd.DataFrame(dict(x=[1, 2], y=[3, 4]))
table.plot(x='x').set_title('t'); table.plot.scatter('x', 'y', ax=gca()); table.hist(); table.x.hist(); table.boxplot()
pd.plotting.scatter_matrix(table)
""")


def test_progress_bars_and_notebook_tools():
    python(f"""{INSTALL}
from tqdm.auto import tqdm, trange
from IPython.display import HTML, clear_output
assert list(tqdm([1, 2], desc='x')) == [1, 2] and list(trange(2)) == [0, 1]
with tqdm(total=2) as bar:
    bar.update(); bar.set_postfix(cost=1)
clear_output(wait=True); display(HTML('x')); get_ipython().run_line_magic('matplotlib', 'inline')
""")


def test_input():
    printed = python(f"""{INSTALL}
from getpass import getpass
for ask in (input, getpass):
    try: ask('Rate?')
    except WaitsForInput as waiting: print(waiting)
""")
    assert printed == "Rate?\nRate?\n"


def test_unseeded_generators_repeat_and_are_noticed():
    python(f"""{INSTALL}
import random, tempfile, numpy as np
makers = [
    lambda: random, lambda: np.random, random.Random, np.random.default_rng, np.random.RandomState,
    lambda: random.seed() or random, lambda: np.random.seed() or np.random,
]
for make in makers:
    numbers = set()
    for run in range(2):
        reset()
        generator = make()
        tempfile.TemporaryDirectory().cleanup()
        assert not drew_unseeded()
        numbers.add((generator.random(), make().random()))
        random.seed(1); np.random.seed(1)
        assert drew_unseeded()
    (first, second), = numbers
    assert first != second
""")


def test_seeded_generators_are_untouched():
    script = """
import copy, pickle, random, numpy as np
from sklearn.utils import check_random_state
random.seed(1); np.random.seed(2)
late = np.random.RandomState(); late.seed(6)
for generator in (random, np.random, random.Random(3), np.random.default_rng(4), np.random.RandomState(5), late):
    print(generator.random())
print(check_random_state(check_random_state(None)).rand(), pickle.loads(pickle.dumps(late)).rand())
print(copy.deepcopy(random.Random(7)).random(), copy.deepcopy(late).rand())
"""
    assert python(INSTALL + script + "assert not drew_unseeded()") == python(script)
