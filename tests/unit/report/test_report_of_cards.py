"""The report of cells that ran on several GPUs of one model."""

from support.records import record, text


def test_a_ranking_says_when_it_mixes_cards():
    def shown(*own):
        return text([record(f"b{k}", provenance={"card": card}) for k, card in enumerate(own)])

    assert "mix 2 cards of Card" in shown("a", "b", "a")
    assert "These ratios mix" not in shown("a", "a")
