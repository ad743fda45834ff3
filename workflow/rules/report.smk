rule outdated:
    """Asked for when nothing is left to measure, but the bundle is not the study's."""
    output:
        receipt="results/runs/{run}/outdated",
    log:
        "results/runs/{run}/outdated.log",
    localrule: True
    conda:
        "../../envs/cpu.yaml"
    shell:
        "touch {output.receipt:q} 2>{log:q}"


rule bundle:
    """Gather the study's records into one file."""
    input:
        driver.receipts,
    output:
        bundle=report(
            "reports/{study}/records.jsonl", caption="../report/bundle.rst", category="Data"
        ),
    log:
        "results/logs/{study}/bundle.log",
    localrule: True
    conda:
        "../../envs/cpu.yaml"
    params:
        step=lambda wildcards: driver.step,
        study=driver.fingerprint,
    shell:
        "{params.step} gather {output.bundle:q} 2>{log:q}"


rule table:
    """One row for each cell."""
    input:
        bundle="reports/{study}/records.jsonl",
        code=driver.code("analysis"),
    output:
        table=report("reports/{study}/cells.csv", caption="../report/table.rst", category="Data"),
    log:
        "results/logs/{study}/table.log",
    localrule: True
    conda:
        "../../envs/cpu.yaml"
    params:
        step=lambda wildcards: driver.step,
    shell:
        "{params.step} tabulate {input.bundle:q} {output.table:q} 2>{log:q}"


rule energy_tables:
    """Energy by backend, and power by backend and card."""
    input:
        bundle="reports/{study}/records.jsonl",
        code=driver.code("analysis", "report"),
    output:
        [
            report(f"reports/{{study}}/{name}", caption="../report/energy.rst", category="Data")
            for name in ENERGY_OUTPUTS
        ],
    log:
        "results/logs/{study}/energy.log",
    localrule: True
    conda:
        "../../envs/cpu.yaml"
    params:
        step=lambda wildcards: driver.step,
    shell:
        "{params.step} tabulate_energy {input.bundle:q} 2>{log:q}"


rule page:
    """The report, as one HTML file, and its figures and tables as files of their own."""
    input:
        bundle="reports/{study}/records.jsonl",
        code=driver.code("analysis", "report"),
    output:
        page=report("reports/{study}/index.html", caption="../report/page.rst", category="Report"),
        generated=report(
            directory("reports/{study}/generated"),
            patterns=["figures/{figure}.pdf"],
            caption="../report/figure.rst",
            category="Figures",
        ),
    log:
        "results/logs/{study}/page.log",
    localrule: True
    conda:
        "../../envs/cpu.yaml"
    params:
        step=lambda wildcards: driver.step,
        captions=driver.captions,
    shell:
        "{params.step} render {input.bundle:q} {output.page:q} 2>{log:q}"
