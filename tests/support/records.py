"""Made-up records, for the code that reads records."""


def record(backend="numpy", kernel_s=1.0, spread=0.005, **fields):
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
