from .errors import InputError as InputError
from .errors import LangdynError as LangdynError
from .errors import LimitError as LimitError
from .errors import NotApplicable as NotApplicable
