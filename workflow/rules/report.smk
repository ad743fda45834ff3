rule outdated:
    """Force a new bundle when nothing is to be measured, but the study has changed."""
    output:
        flag="results/runs/{run}/outdated",
    log:
        "results/runs/{run}/outdated.log",
    localrule: True
    conda:
        "../../envs/cpu.yaml"
    shell:
        "touch {output.flag:q} 2>{log:q}"


rule bundle:
    """Gather the study's records into one file."""
    input:
        driver.flag_files,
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
    """Write cells.csv, which has one row for each cell."""
    input:
        bundle="reports/{study}/records.jsonl",
        code=driver.code("analysis/**/*"),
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
    """Write the tables of energy by backend, and of power by backend and GPU."""
    input:
        bundle="reports/{study}/records.jsonl",
        code=driver.code("analysis/**/*", "report/**/*", "workloads/*/report.py"),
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
    """Write the report as one HTML file, and its plots and tables as separate files too."""
    input:
        bundle="reports/{study}/records.jsonl",
        code=driver.code("analysis/**/*", "report/**/*", "workloads/*/report.py"),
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
