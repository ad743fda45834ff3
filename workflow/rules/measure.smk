rule build:
    """Build one .cu file for one precision and card, into results/builds."""
    output:
        receipt="results/runs/{run}/{library}.built",
    log:
        "results/runs/{run}/{library}.log",
    priority: 1
    conda:
        "../../envs/kernelwatt.yaml"
    params:
        step=lambda wildcards: driver.step,
    shell:
        "{params.step} build {output.receipt:q} {log:q}"


rule measure:
    """Check and time one cell in a fresh process, into results/records."""
    input:
        driver.build_receipt,
    output:
        receipt="results/runs/{run}/{cell}.measured",
    log:
        "results/runs/{run}/{cell}.log",
    conda:
        "../../envs/kernelwatt.yaml"
    threads: driver.all_cores
    params:
        step=lambda wildcards: driver.step,
    shell:
        "{params.step} measure {output.receipt:q} {log:q}"
