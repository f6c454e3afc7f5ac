"""Untidy records, and archives."""

import gzip
import io
import tarfile
import zipfile

import pytest
import yaml
from hepdata_tables import row, table

import combiner
from combiner.exchange.hepdata import record

DATA = yaml.safe_dump(table([row(10, e=1), row(12, e=1)]))
INDEX = "comment: made up\n---\nname: T\ndata_file: t.yaml\n"


@pytest.mark.parametrize(
    "text",
    [
        f"modifications: [{{action: Encoded, who: one group, another group}}]\n---\n{DATA}",
        f"comment: one\ncomment: two\n---\n---\n{DATA}description: a\ndescription: [b]\n",
        f"{DATA}location: !!python/unicode 'page 3'\n? [odd, key]\n: 1\n",
        f"{DATA}---\nname: U\ndata_file: a.yaml\n---\nname: U\ndependent_variables: broken\n",
        "name: T\ndependent_variables:\n- values: [&a {value: 10, errors: [{symerror: 1}]}, {<<: *a, value: 12}]\n",
    ],
)
def test_untidy_metadata_is_no_obstacle(load_record, text):
    assert load_record(text)[0].model.values.tolist() == [10, 12]


def test_columns_are_told_apart_by_their_qualifiers(load_record):
    shared = {"name": "RE", "value": "P P"}
    columns = [
        {"header": {"name": "sigma"}, "qualifiers": [shared, {"name": "SQRT(S)", "value": energy, "units": "TeV"}]}
        | {"values": [row(energy, e=1)]}
        for energy in (7, 13)
    ]
    with pytest.raises(combiner.InputError) as caught:
        load_record({"name": "T", "dependent_variables": columns})
    assert "'T:1' for sigma (SQRT(S) = 7 TeV) and 'T:2' for sigma (SQRT(S) = 13 TeV)" in str(caught.value)
    assert load_record({"name": "T", "dependent_variables": columns}, name="T:2")[0].model.values.tolist() == [13]


ALIASES = "a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{DATA}---\n{DATA}", "2 tables of the record are called 'T'"),
        (ALIASES, "more than 3,000,000 values"),
        ("[" * 100, "more than 50 levels"),
        ("a: b\nc: d: e", "record.yaml:2: this is not valid YAML"),
        ("a: *b", "has no anchor"),
        ("a: b", "holds no HEPData table"),
    ],
)
def test_what_is_no_record(load_record, text, message):
    with pytest.raises(combiner.InputError, match=message):
        load_record(text)


def packed(path, files):
    """In a .tar.gz, a file whose text is None is a link to the record's neighbour t.yaml."""
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in files.items():
                archive.writestr(name, text)
        return path
    with tarfile.open(path, "w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            if text is None:
                member.type, member.linkname = tarfile.SYMTYPE, str(path.parent / "t.yaml")
            member.size = len(text or "")
            archive.addfile(member, io.BytesIO((text or "").encode()))
    return path


@pytest.mark.parametrize("name", ["ins1.zip", "ins1.tar.gz", "ins1.tgz"])
@pytest.mark.parametrize(
    "files",
    [
        {"submission.yaml": INDEX, "t.yaml": DATA, "../stray.yaml": DATA},
        {"./HEPData-v1/submission.yaml": INDEX, "./HEPData-v1/t.yaml": DATA, "__MACOSX/._submission.yaml": ""},
        {"single.yaml": DATA},
    ],
)
def test_a_download_is_read_without_unpacking(tmp_path, name, files):
    (tmp_path / "in").mkdir()
    written = combiner.import_hepdata(packed(tmp_path / "in" / name, files), "T", tmp_path / "m.yaml")
    model = combiner.load(written).model
    assert (model.values.tolist(), model.title) == ([10, 12], "ins1, T")
    assert {path.name for path in tmp_path.rglob("*")} == {"in", name, "m.yaml"}


def test_a_compressed_single_file(tmp_path):
    (tmp_path / "r.yaml.gz").write_bytes(gzip.compress(DATA.encode()))
    assert "2 observables" in combiner.import_hepdata(tmp_path / "r.yaml.gz", "T", tmp_path / "m.yaml").summary


@pytest.mark.parametrize(
    ("name", "files", "message"),
    [
        ("r.zip", {"submission.yaml": INDEX}, "r.zip/t.yaml: the archive has no such file"),
        ("r.tar.gz", {"submission.yaml": INDEX, "t.yaml": None}, "no such file"),
        ("r.zip", {"t.csv": "1,2"}, "no readable YAML file"),
        ("r.zip", {"a/submission.yaml": INDEX, "b/submission.yaml": INDEX}, "several records"),
        ("r.zip", {"submission.yaml": INDEX, "t.yaml": DATA + " " * 20_000}, "more than 0.01 MB"),
        ("r.tar.gz", {"submission.yaml": INDEX, "t.yaml": DATA, "other": " " * 200_000}, "more than 0.1 MB"),
    ],
)
def test_archives_that_are_refused(tmp_path, monkeypatch, name, files, message):
    monkeypatch.setattr(record, "MOST_FILE_BYTES", 10_000)
    monkeypatch.setattr(record, "MOST_ARCHIVE_BYTES", 100_000)
    (tmp_path / "t.yaml").write_text(DATA)
    with pytest.raises(combiner.InputError, match=message):
        combiner.import_hepdata(packed(tmp_path / name, files), "T", tmp_path / "m.yaml")


@pytest.mark.parametrize("name", ["r.zip", "r.tar.gz"])
def test_a_download_that_was_cut_short(tmp_path, name):
    path = packed(tmp_path / name, {"submission.yaml": INDEX, "t.yaml": DATA})
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(combiner.InputError, match="download the record again"):
        combiner.import_hepdata(path, "T", tmp_path / "m.yaml")
