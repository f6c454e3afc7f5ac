PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo install test test-slow lint docs oldest benchmark gallery

demo: install
	$(BIN)/combiner scan belle_lhcb --var gamma --by experiment --plot gamma.png

install: .venv/installed

test: .venv/installed-dev
	$(BIN)/pytest -q -n 2 -m 'not slow'

test-slow: .venv/installed-dev
	$(BIN)/pytest -q -n 2 -m slow

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: .venv/installed-docs
	$(BIN)/mkdocs build

oldest: .venv-oldest/installed
	.venv-oldest/bin/python tests/oldest.py run

benchmark: install
	$(BIN)/python -m benchmarks

gallery: install
	$(BIN)/combiner report plots/gallery.yaml -o build/gallery --format png
	$(BIN)/combiner report examples/paper.yaml -o build/paper --format png
	cp build/gallery/*.png $(addprefix build/paper/,gamma_by_experiment.png r_B_DK_by_D_decay.png charm_mixing.png) plots

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	$(BIN)/python -m compileall -q combiner
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

.venv/installed-docs: .venv/installed
	$(BIN)/pip install --quiet --editable '.[docs]'
	touch $@

.venv-oldest/installed: pyproject.toml tests/oldest.py
	$(PYTHON) -m venv --clear .venv-oldest
	$(PYTHON) tests/oldest.py pins > .venv-oldest/pins.txt
	.venv-oldest/bin/pip install --quiet --no-compile --requirement .venv-oldest/pins.txt --editable .
	touch $@
