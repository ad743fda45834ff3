"""The command that starts MPI ranks."""

import re

import pytest
from support.processes import script

from kernelwatt.api.errors import BadInput
from kernelwatt.runtimes.mpi import launcher


@pytest.fixture(autouse=True)
def forget_the_launcher():
    yield
    launcher.find.cache_clear()


def test_the_launcher_is_words_and_its_record_holds_only_their_hash(monkeypatch, tmp_path):
    def configured(text):
        monkeypatch.setenv(launcher.VARIABLE, text)
        launcher.find.cache_clear()
        return launcher.find()

    program = script(tmp_path, "")
    found = configured(f"{program} --hostfile /home/someone/hosts '$(date); x' --ntasks={{ranks}}")
    assert found.command(4)[1:] == ["--hostfile", "/home/someone/hosts", "$(date); x", "--ntasks=4"]
    assert re.fullmatch(r"my launcher \(settings \w{8}\)", found.title)
    titles = {configured(f"{program} --hostfile /{folder}/hosts").title for folder in "ab"}
    monkeypatch.setenv("UCX_TLS", "tcp")
    assert len({*titles, configured(f"{program} --hostfile /a/hosts").title}) == 3
    assert configured(program).command(4)[1:] == ["-n", "4"]
    for text, cause in (("no-such-launcher", "found no program"), ("sh 'x", "quote open")):
        with pytest.raises(BadInput, match=cause):
            configured(text)
