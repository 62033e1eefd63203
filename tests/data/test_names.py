from hypothesis import given, settings
from hypothesis import strategies as st

from mmagricl.data.names import merge_spellings, name_key


def test_case_spacing_underscores_and_accent_encoding_do_not_matter():
    assert {name_key(name) for name in ("Gray Mold", " gray__mold ", "GRAY\u00a0 MOLD")} == {"gray_mold"}
    assert name_key("mai\u0308s") == name_key("MAÏS") != name_key("mais")


def test_the_commonest_spelling_is_shown():
    shown, merges = merge_spellings(["weed", "Weed ", "Weed ", "crop"])
    assert shown == {"weed": "Weed", "Weed ": "Weed", "crop": "crop"}
    assert len(merges) == 1


@settings(derandomize=True, database=None, deadline=None, max_examples=50)
@given(st.lists(st.text("aAbß _\t", max_size=4)))
def test_names_merge_exactly_when_their_keys_agree(names):
    shown, _ = merge_spellings(names)
    assert all(name_key(shown[name]) == name_key(name) for name in names)
    assert len(set(shown.values())) == len(set(map(name_key, names)))
