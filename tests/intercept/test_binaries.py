from cltrans.intercept.binaries import Binaries, ensure_opencv_folder
from cltrans.storage import shelf


def test_other_answers_do_not_push_a_binarys_source_off_the_shelf(tmp_path, monkeypatch):
    monkeypatch.setenv("CLTRANS_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(shelf, "_MOST_ENTRIES", 4)
    Binaries().add(b"binary", ["source"])
    for each in range(10):
        shelf.put(each, each)
    assert Binaries().origin_of(b"binary") == ["source"]


def test_an_unknown_binary_empties_our_folder_for_opencv(tmp_path, monkeypatch):
    monkeypatch.setenv("CLTRANS_CACHE_DIR", str(tmp_path))
    (cached := ensure_opencv_folder() / "filter.bin").touch()
    Binaries().add(b"known", ["source"])
    assert (Binaries().origin_of(b"known"), cached.exists()) == (["source"], True)
    assert (Binaries().origin_of(b"unknown"), cached.exists()) == ([], False)
