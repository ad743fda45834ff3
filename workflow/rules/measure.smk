rule build:
    """Build one .cu file for one precision and card, into results/builds."""
    output:
        receipt="results/runs/{run}/{library}.build",
    log:
        "results/runs/{run}/{library}.build.log",
    priority: 4
    localrule: True
    conda:
        "../../envs/cpu.yaml"
    params:
        step=lambda wildcards: driver.step,
    shell:
        "{params.step} build {output.receipt:q} {log:q}"


rule measure:
    """Check and time a cell in a fresh process, into results/records. On Slurm, each of its sizes."""
    input:
        driver.build_receipts,
    output:
        receipt="results/runs/{run}/{cell}.measure",
    log:
        "results/runs/{run}/{cell}.measure.log",
    priority: driver.priority
    conda:
        driver.conda_file
    threads: driver.threads
    resources:
        **driver.resources,
    params:
        step=lambda wildcards: driver.step,
    shell:
        "{params.step} measure {output.receipt:q} {log:q}"


# One device's bandwidths and arithmetic rates.
use rule measure as ceilings with:
    output:
        receipt="results/runs/{run}/{cell}.ceilings",
    log:
        "results/runs/{run}/{cell}.ceilings.log",
    priority: 3


# One cell's joules. It comes after all timing, as it leaves the card hot.
use rule measure as energy with:
    output:
        receipt="results/runs/{run}/{cell}.energy",
    log:
        "results/runs/{run}/{cell}.energy.log",
    priority: 1


# One marked pass under nsys, nvprof or ncu. The native report goes to results/profiles.
# It comes last, as a card can draw more power for minutes after a profiler has used it.
use rule measure as profile with:
    output:
        receipt="results/runs/{run}/{cell}.profile",
    log:
        "results/runs/{run}/{cell}.profile.log",
    priority: 0
