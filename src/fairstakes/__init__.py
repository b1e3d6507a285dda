"""What a linear scoring rule pushes each group to do, what a fairer rule costs, and whom each rule values."""

import lazy_loader

# The public names are listed in __init__.pyi and imported on first use, which keeps start-up short.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
