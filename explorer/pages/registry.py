"""Every page, in the order of the navigation bar. The first is the landing page."""

from .confounds import page as confounds
from .datasets import page as datasets
from .gates import page as gates
from .lesson import page as lesson
from .live import page as live
from .traces import page as traces
from .your_file import page as upload

PAGES = (lesson.PAGE, datasets.PAGE, confounds.PAGE, traces.PAGE, gates.PAGE, live.PAGE, upload.PAGE)
