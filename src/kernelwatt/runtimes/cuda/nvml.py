"""Read a card's state through NVML. A value that the card does not give is None."""

from collections.abc import Callable
from typing import Any

import pynvml

# Bits of nvmlClocksEventReasons. Idling (0x1) is left out: it is no throttle.
_THROTTLES = {
    0x2: "application clocks",
    0x4: "power cap",
    0x8: "hardware slowdown",
    0x10: "sync boost",
    0x20: "thermal (software)",
    0x40: "thermal (hardware)",
    0x80: "power brake",
    0x100: "display clocks",
}


class Monitor:
    """One card, found by UUID: CUDA's and NVML's indices differ."""

    def __init__(self, uuid: str) -> None:
        _ask(pynvml.nvmlInit)
        self._card = _ask(pynvml.nvmlDeviceGetHandleByUUID, uuid)

    def driver(self) -> Any:
        return _ask(pynvml.nvmlSystemGetDriverVersion)

    def conditions(self) -> dict[str, Any]:
        throttles = self._read(pynvml.nvmlDeviceGetCurrentClocksThrottleReasons)
        processes = self._read(pynvml.nvmlDeviceGetComputeRunningProcesses)
        return {
            "sm_clock_mhz": self._read(pynvml.nvmlDeviceGetClockInfo, pynvml.NVML_CLOCK_SM),
            "memory_clock_mhz": self._read(pynvml.nvmlDeviceGetClockInfo, pynvml.NVML_CLOCK_MEM),
            "temperature_c": self._read(
                pynvml.nvmlDeviceGetTemperature, pynvml.NVML_TEMPERATURE_GPU
            ),
            "throttle_reasons": None
            if throttles is None
            else [name for bit, name in _THROTTLES.items() if throttles & bit],
            # In a container NVML gives the host's process ids, so ours is known only to be one of
            # them. A list without even one is hiding processes.
            "other_processes": len(processes) - 1 if processes else None,
        }

    def _read(self, query: Callable[..., Any], *arguments: Any) -> Any:
        return None if self._card is None else _ask(query, self._card, *arguments)


def _ask(query: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return query(*arguments)
    except pynvml.NVMLError:
        return None
