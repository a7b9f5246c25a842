"""Every page, in the order of the navigation bar. The first is the front page, which lies behind the title."""

from .confounds import page as confounds
from .datasets import page as datasets
from .gates import page as gates
from .home import page as home
from .lab import page as lab
from .lesson import page as lesson
from .live import page as live
from .traces import page as traces
from .your_file import page as upload

PAGES = (
    home.PAGE,
    lesson.PAGE,
    lab.PAGE,
    datasets.PAGE,
    confounds.PAGE,
    traces.PAGE,
    gates.PAGE,
    live.PAGE,
    upload.PAGE,
)
