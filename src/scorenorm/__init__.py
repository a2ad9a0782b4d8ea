"""Which score normalisation, at which cohort size, and is the difference significant?"""

from lazy_loader import attach_stub

from scorenorm.user_cache import ensure_writable_cache

ensure_writable_cache()

# The names in __init__.pyi load on first use, since every job of the workflow imports this package.
__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
