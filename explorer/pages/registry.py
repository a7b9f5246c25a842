"""Every page, in the order of the navigation bar. The first is the landing page."""

from . import confounds, datasets, gates, lesson, live, traces, upload

PAGES = (lesson.PAGE, datasets.PAGE, confounds.PAGE, traces.PAGE, gates.PAGE, live.PAGE, upload.PAGE)
