"""J-space Explorer as a library: `import jspace_explorer as jx`."""

import os

# In a checkout this makes explorer/, live/ and static/ its subpackages. In the wheel the file is `__init__.py`.
__path__ = [os.path.dirname(os.path.abspath(__file__))]  # noqa: PTH100, PTH120
