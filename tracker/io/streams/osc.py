"""OSC messages, in bundles that fit in one network packet."""

from collections.abc import Iterable, Sequence
from typing import Any

from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message_builder import OscMessageBuilder

Message = tuple[str, Sequence[Any]]
MAX_BYTES = 1400
_BUNDLE_HEADER, _SIZE_FIELD = 16, 4


def bundles(messages: Iterable[Message]) -> list[bytes]:
    builders, size = [], MAX_BYTES
    for address, values in messages:
        builder = OscMessageBuilder(address)
        for value in values:
            builder.add_arg(value)
        message = builder.build()
        if (size := size + _SIZE_FIELD + message.size) > MAX_BYTES:
            builders.append(OscBundleBuilder(IMMEDIATELY))
            size = _BUNDLE_HEADER + _SIZE_FIELD + message.size
        builders[-1].add_content(message)
    return [bundle.build().dgram for bundle in builders]
