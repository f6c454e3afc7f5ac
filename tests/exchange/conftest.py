import pytest
import yaml

import combiner


@pytest.fixture
def load_record(tmp_path):
    """load_record(*tables, **options) imports the table T, and gives the combination and what was `Written`."""

    def load_record(*tables, name="T", **options):
        record = tmp_path / "record.yaml"
        record.write_text(tables[0] if isinstance(tables[0], str) else yaml.safe_dump_all(tables))
        written = combiner.import_hepdata(record, name, tmp_path / "m.yaml", force=True, **options)
        return combiner.load(written), written

    return load_record
