"""A model as the user names it in `model=`."""

import re
from dataclasses import KW_ONLY, dataclass, field
from urllib.parse import urlsplit

from pytest_eyeful.errors import EyefulError


@dataclass(frozen=True)
class Endpoint:
    """A model at `base_url`, by default EYEFUL_BASE_URL, with its key in the variable `key_env`.

    Where its name is an alias, `answers_as` names the model behind it, or several with commas
    between them, or "*" for any.
    """

    model: str
    _: KW_ONLY
    base_url: str | None = field(default=None, repr=False)  # It may hold a key.
    key_env: str | None = None
    answers_as: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.model, str) or not self.model.strip():
            raise EyefulError(f"A model is given by its name or an Endpoint, not {self.model!r}.")
        if self.base_url is not None and not is_address(str(self.base_url)):
            raise EyefulError(
                f"The base_url of {self.model} must be an address such as http://127.0.0.1:8080/v1."
            )
        # The value is not shown, since it may be the key itself.
        if self.key_env is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", str(self.key_env)):
            raise EyefulError(
                f"The key_env of {self.model} must be the name of the variable that holds the key, "
                "in capitals, such as MY_API_KEY."
            )
        if self.answers_as is not None and not (
            isinstance(self.answers_as, str) and all(map(str.strip, self.answers_as.split(",")))
        ):
            raise EyefulError(
                f"The answers_as of {self.model} must be a model's name, such as 'gpt-4o', "
                f"not {self.answers_as!r}."
            )


ModelOption = str | Endpoint | None
"""What `model=` takes. None is the model that the environment names."""


def named_model(model: ModelOption) -> Endpoint | None:
    return model if model is None or isinstance(model, Endpoint) else Endpoint(model)


def is_address(text: str) -> bool:
    try:
        return bool(re.fullmatch(r"https?://\S+", text)) and urlsplit(text).port != 0
    except ValueError:  # Its host or its port is none, as where a placeholder was left in.
        return False
