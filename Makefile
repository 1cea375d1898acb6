PYTHON ?= python3
BIN := .venv/bin
# The versions that the committed results were made with. The package itself takes torch 2.11 on.
TORCH ?= torch==2.14.1 torchvision==0.29.1
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest -n 2
PACKAGES := sportsrec_env sportsrec_encoders sportsrec_agents sportsrec_benchmarks

.PHONY: demo test test-slow lint builtin-banks leaderboard

demo: .venv/installed
	$(BIN)/sportsrec demo

test: .venv/installed-dev
	$(PYTEST)

test-slow: .venv/installed-dev
	$(PYTEST) -m slow

# mypy knows a package by its folder's name, so it is shown links under the import names.
lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	mkdir -p build/typing
	for name in encoders agents benchmarks; do ln -sfn ../../$$name build/typing/sportsrec_$$name; done
	MYPYPATH=build/typing $(BIN)/mypy $(addprefix -p ,$(PACKAGES))

SHIPPED := $(BIN)/sportsrec encode --quantised --precision fp32 --overwrite --out sportsrec_env/bank

builtin-banks: .venv/installed
	$(SHIPPED)/builtin.bank --encoder swin+stgcn
	$(SHIPPED)/sense.bank --env sense --encoder swin+stgcn --embedding-dim 32
	$(SHIPPED)/stream.bank --env stream --embedding-dim 32

leaderboard: .venv/installed
	$(BIN)/sportsrec leaderboard benchmarks/results --out build/leaderboard
	cp build/leaderboard/leaderboard.md benchmarks/results/

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: setup.cfg | $(BIN)/pip
	$(BIN)/pip install $(TORCH) -e .
	touch $@

.venv/installed-dev: setup.cfg | $(BIN)/pip
	$(BIN)/pip install $(TORCH) -e ".[pose,onnx,render,papers,text,ray,dev]"
	$(BIN)/pip check
	touch $@ .venv/installed
