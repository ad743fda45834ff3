"""The generated LaTeX files, compiled with pdflatex."""

import subprocess

import pytest
from support import needs
from support.claims import claim, claims_in
from support.records import doubted, metered, record
from support.reports import page, report

from kernelwatt import shipped
from kernelwatt.records import bundle

ODD = r"50% of $x_1$ & #2 {\input a} ~^ <b> [c] é"


def compiled(folder, records, claims, body="", **keys):
    """Compile a document with `body` and every generated table, and return the PDF's text."""
    files = report(records, claims, **keys)[1]
    own = {
        name.removeprefix("latex/"): text for name, text in files.items() if name.endswith(".tex")
    }
    (folder / "tables").mkdir(exist_ok=True)
    for name, text in own.items():
        (folder / name).write_text(text, "utf-8")
    inputs = "".join(f"\\input{{{name}}}\\clearpage\n" for name in own if name != "macros.tex")
    preamble = r"\documentclass{article}\usepackage{booktabs}\textwidth=16cm\input{macros}"
    (folder / "paper.tex").write_text(
        rf"{preamble}\begin{{document}}{body} {inputs}\end{{document}}"
    )
    command = [needs.program("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", "paper"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise RuntimeError(done.stdout[-1500:])
    read = [needs.program("pdftotext"), "-layout", folder / "paper.pdf", "-"]
    return " ".join(subprocess.check_output(read, text=True).split())


def test_the_macros_give_a_claims_values(tmp_path):
    cells = [record("cupy", 3e-3), record("cuda", 1e-3)]
    cells += [record("cupy", 5, device="NVIDIA H200"), record("cuda", 1, device="NVIDIA H200")]
    claims = [claim("name: CuPy gap, ratio: [cupy, cuda], published: {A100: 7.8}")]
    claims.append(claim("name: absent, value: curand, published: 1"))
    macros = (
        rf"\kw{what}{{cupy-gap}}" for what in ("claim", "low", "high", "published", "verdict")
    )
    body = rf"{', '.join(macros)}; \kwclaim{{cupy-gap/nvidia-h200}}; \kwverdict{{absent}}."
    body += r" \kwverdicttext{cupy-gap}."
    text = compiled(tmp_path, cells, claims, body)
    assert "3.00, 2.95, 3.05, 7.8, same direction but another size; 5.00; not testable here" in text
    assert "not testable here. same direction, different magnitude." in text
    [times] = tmp_path.glob("rng-*.tex")
    assert r"cupy & NVIDIA H200 & 5.000~$\pm$~0.056" in times.read_text()
    assert r"\toprule" in (tmp_path / "claims.tex").read_text()
    with pytest.raises(RuntimeError, match="kernelwatt has no claim or speed-up typo"):
        compiled(tmp_path, cells, claims, r"\kwclaim{typo}")


def test_users_text_stays_text(tmp_path):
    odd = {"device": ODD, "origin": ODD}
    cells = [record("cupy", 3, **odd), record("cuda", 1, **odd), metered("cuda", **odd)]
    keys = f"name: '{ODD}', source: '{ODD}', ratio: [cupy, cuda], published: {{'{ODD}': < 4}}"
    cells += [record("plan", 2, prepares=ODD, **odd), doubted("cached", 0.1, **odd)]
    text = compiled(tmp_path, cells, [claim(keys)], labels={"cuda": ODD}, baseline="cuda")
    assert "Claims of 50% of $x" in text
    assert "plan prepares 50% of $x" in text
    assert "Left out as unranked: cached." in text


def test_the_reference_results_compile_and_fit_the_page(tmp_path):
    records = [
        own | {"origin": name}
        for name, path in shipped.bundles().items()
        for own in bundle.read(path)
    ]
    claims = claims_in("  - default")
    text = compiled(tmp_path, records, claims, baseline="cuda")
    assert "Claims of Askar" in text
    log = (tmp_path / "paper.log").read_text(errors="replace")
    assert "Float too large" not in log
    assert "Overfull \\hbox" not in log


def test_a_value_measured_elsewhere_says_so_and_sizes_are_not_rounded(tmp_path):
    marks = {"origin": "b", "source_changed": True}
    cells = [record("numpy", n, n=n, **marks) for n in (128, 512)]
    cells += [record("cuda", 333, n=n, **marks) for n in (128, 512)]
    body = " ".join(rf"\kw{what}{{c}}" for what in ("claim", "low", "high", "published", "where"))
    text = compiled(tmp_path, cells, [claim("crossover: [numpy, cuda], published: 256")], body)
    assert "330 128 512 256 Card, n = 128 to 512; measured elsewhere; source changed" in text
    assert "Package kernelwatt Warning" in (tmp_path / "paper.log").read_text(errors="replace")
    assert "source changed" in (tmp_path / "claims.tex").read_text()


def test_a_paper_quotes_speed_ups_with_no_claim_and_its_plot_fits_a_column(tmp_path):
    cells = [
        record(name, s * n, n=n) for name, s in (("numpy", 12), ("cuda_tuned", 1)) for n in (1, 9)
    ]
    files = {}
    page("t", cells, files=files, baseline="numpy")
    [plot] = (own for name, own in files.items() if name.endswith("-baseline.pdf"))
    (tmp_path / "plot.pdf").write_bytes(plot)
    ends = ("", "low", "high", "where")
    body = "; ".join(rf"\kwspeedup{end}{{rng/cuda-tuned}}" for end in ends)
    body += r" \pdfximage{plot.pdf}\setbox0\hbox{\pdfrefximage\pdflastximage}Width \the\wd0. \box0"
    text = compiled(tmp_path, cells, [], body, baseline="numpy", labels={"numpy": "NumPy"})
    assert "12.0; 11.8; 12.2; Card, f32, n = 9" in text
    assert "Width 241.8" in text  # TeX's points in 85 mm
    assert "Speed-up of the kernel over NumPy" in text
