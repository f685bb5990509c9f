"""Record what J48 and rpart give on the tables in data/ and textbook/.

apt-get install weka default-jdk-headless r-cran-rpart r-cran-jsonlite
python -m tests.reference.record
"""

import csv
import gzip
import json
import subprocess
import tempfile
from pathlib import Path

from tests.recorded import HERE, described_tables, read_table

WEKA = "/usr/share/java/weka.jar"


def arff(description, table):
    """Names and levels become numbers, so that nothing needs quoting."""
    columns = [c for c in description["columns"] if c["kind"] != "id"]
    lines = ["@relation table"]
    for number, column in enumerate(columns):
        levels = ",".join(map(str, range(len(column.get("levels", [])))))
        lines.append(f"@attribute {number} " + (f"{{{levels}}}" if levels else "numeric"))

    def cell(value, column):
        if value is None:
            return "?"
        return str(column["levels"].index(value) if "levels" in column else value)

    rows = zip(*(table[c["name"]] for c in columns), strict=True)
    lines += ["@data", *(",".join(map(cell, row, columns)) for row in rows)]
    return "\n".join(lines), [c["name"] for c in columns]


def j48(description, table, scratch):
    text, names = arff(description, table)
    (scratch / "table.arff").write_text(text)
    target = str(names.index(description["target"]))
    command = ["java", "-cp", WEKA, HERE / "RecordJ48.java", scratch / "table.arff", target]

    def named(node):
        return node | {"feature": names[node["feature"]]} if "feature" in node else node

    return json.loads(subprocess.check_output(command), object_hook=named)


def rpart(description, table, scratch):
    with (scratch / "table.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([table, *zip(*table.values(), strict=True)])
    (scratch / "table.json").write_text(json.dumps(description))
    command = ["Rscript", HERE / "record_rpart.R", scratch / "table.csv", scratch / "table.json"]
    return json.loads(subprocess.check_output(command))


def main():
    for name, (folder, description) in described_tables(HERE).items():
        programs = [j48] * (description["task"] == "classification") + [rpart] * (
            folder.name == "data"
        )
        for program in programs:
            with tempfile.TemporaryDirectory() as scratch:
                cases = program(description, read_table(folder, description), Path(scratch))
            text = json.dumps({"cases": cases}, separators=(",", ":"), ensure_ascii=False)
            destination = HERE / program.__name__ / f"{name}.json.gz"
            destination.parent.mkdir(exist_ok=True)
            destination.write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    main()
