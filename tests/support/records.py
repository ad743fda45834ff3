"""Made-up records, for the code that reads records."""

CEILING = {"kind": "ceiling", "workload": "write", "work": 4 * 10**9, "unit": "byte"}
DOUBT = "spends 0.7 ms in upload"


def record(backend="numpy", kernel_s=1.0, spread=0.005, **fields):
    """Return a cell's record, whose interval is `kernel_s` times 1 ± `spread`."""
    made = {
        "format": 1,
        "kind": "cell",
        "device": "Card",
        "device_kind": "gpu",
        "workload": "rng",
        "backend": backend,
        "precision": "f32",
        "n": 10**9,
        "params": {"seed": 1},
        "ranks": 1,
        "repeat": 1,
        "status": "ok",
        "reason": "",
        "protocol": {"name": "adaptive", "version": 1, "budget_s": 1.0},
        "source_hash": "0" * 16,
        "environment_hash": "0" * 16,
        "unit": "number",
        "work": 10**9,
        "output_bytes": 4 * 10**9,
        "note": "",
        "provenance": {"hardware": {"cache_bytes": 50_000_000}},
    } | fields
    if made["status"] == "ok":
        made["timing"] = {
            "kernel_s": kernel_s,
            "interval_s": [kernel_s * (1 - spread), kernel_s * (1 + spread)] if spread else None,
            "samples_s": [kernel_s],
            "stopped": "converged",
            "enqueue_s": None,
            "total_s": 2 * kernel_s,
            "total_samples_s": [2 * kernel_s],
            "warm_total_s": None,
            "phases_s": {"allocate": kernel_s, "run": kernel_s},
        }
    return made


def doubted(backend="numpy", kernel_s=1.0, **fields):
    """Return the record of a cell whose own process doubted its time."""
    return record(backend, kernel_s, **{"format": 3, "unranked": [DOUBT]} | fields)


def loop(joules_per_unit=1e-9, power_w=500, **fields):
    """Return one loop of an energy record."""
    return {
        "joules_per_unit": joules_per_unit,
        "uncertainty_j": joules_per_unit / 200,
        "power_w": power_w,
        "utilisation": 0.99,
        "window_s": 3.0,
        "runs": 100.0,
        "sm_clock_mhz": 1980.0,
        "memory_clock_mhz": None,
        "temperature_c": 50,
        "throttle_reasons": [],
        "other_processes": 0,
    } | fields


def beside(kind, protocol, content, backend="numpy", **fields):
    """Return an energy or profile record that belongs to the cell `record(backend, **fields)`."""
    made = record(backend, format=2, kind=kind, **fields)
    made["protocol"] = made["protocol"] | protocol
    return made if not made.pop("timing", None) else made | {kind: content}


def metered(backend="numpy", protocol=None, loops=None, **fields):
    """Return an energy record."""
    loops = loops or {"kernel": loop(), "total": loop(3e-9, 200, utilisation=0.4)}
    energy = {"source": "counter", "idle_power_w": 120.0, **loops}
    return beside("energy", protocol or {"name": "sustained"}, energy, backend, **fields)


def repeated(times, backend="numpy", **fields):
    """Return one repeat of a cell for each of these kernel times."""
    fields = {"spread": 1e-6} | fields
    return [record(backend, t, repeat=k + 1, **fields) for k, t in enumerate(times)]
