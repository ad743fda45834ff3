"""Mark the elements that the page's script hides while another device is selected."""

import zlib
from collections.abc import Iterable

from markupsafe import Markup

ALL_DEVICES = "All devices"


def device_id(device: str) -> str:
    """Return the short word by which the page's script knows a device."""
    return "all" if device == ALL_DEVICES else f"{zlib.crc32(device.encode(errors='replace')):x}"


def shown_for(devices: Iterable[str], also_for_all: bool = True) -> Markup:
    """Return the attribute that shows an element only while one of these devices is selected.

    An empty name stands for any device, so the element is then always shown.
    """
    own = dict.fromkeys(devices)
    if not own or "" in own:
        return Markup()
    return Markup(f' data-for="{" ".join(["all"] * also_for_all + list(map(device_id, own)))}"')
