"""What all records share: they are frozen, and their JSON is strict."""

import math
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, JsonValue, PlainSerializer

Verdict = Literal["holds", "refuted", "inconclusive", "error"]

#: A float that strict JSON can hold: "inf", "-inf" and "nan" are written as strings.
Number = Annotated[float, PlainSerializer(lambda x: x if math.isfinite(x) else str(x), when_used="json")]

#: A claim's arguments by name. Values, not seeds: the last bits of a draw differ between library versions.
Arguments = dict[str, JsonValue]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, serialize_by_alias=True, validate_by_name=True)
