# A thin front for Meson. BUILD names the build folder, and MESON_FLAGS sets it up.
BUILD ?= build
PREFIX ?= /usr/local
MESON_FLAGS ?=
PYTHON ?= /usr/bin/python3

.PHONY: build build-tests run demo screenshots bench test test-vm test-install test-threads fuzz \
	gpu-bundle gpu-check lint format install dist deb portable clean

build:
	@scripts/packages build
	@test -f $(BUILD)/build.ninja || meson setup $(BUILD) $(MESON_FLAGS)
	@ninja -C $(BUILD)

build-tests:
	@scripts/packages build test
	@meson setup $(if $(wildcard $(BUILD)/build.ninja),--reconfigure) $(BUILD) \
		-Dtests=enabled $(MESON_FLAGS) >/dev/null
	@ninja -C $(BUILD)

run: build
	@scripts/run $(BUILD)

demo: build
	@scripts/demo $(BUILD)

screenshots: build
	@scripts/packages screenshots
	@scripts/screenshots $(BUILD) $(SCREENSHOTS_FLAGS)

bench: build-tests
	@scripts/packages bench
	SWEAT_BUILD=$(abspath $(BUILD)) $(PYTHON) bench/views.py
	SWEAT_BUILD=$(abspath $(BUILD)) $(PYTHON) bench/agent.py
	@ninja -C $(BUILD) bench/bench-recode
	for name in ingest disk queries live; do $(PYTHON) bench/$$name.py --build $(BUILD) || exit; done
	$(PYTHON) bench/diagnosis.py --build $(BUILD) $(BENCH_FLAGS)

test: build-tests
	SWEAT_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest $(PYTEST_FLAGS)

fuzz: build
	@scripts/packages test fuzz
	@test -f $(BUILD)-fuzz/build.ninja || CC=clang meson setup $(BUILD)-fuzz -Dtests=enabled \
		-Ddashboard=false -Doptimization=1 -Db_sanitize=address,undefined -Db_lundef=false \
		-Dc_args='-fsanitize=fuzzer-no-link -fno-sanitize-recover=all' >/dev/null
	@ninja -C $(BUILD)-fuzz tests/fuzz/fuzz
	SWEAT_BUILD=$(abspath $(BUILD)) SWEAT_FUZZ_BUILD=$(abspath $(BUILD))-fuzz \
		$(PYTHON) -m pytest -n 2 --dist load tests/fuzz $(PYTEST_FLAGS)

test-threads: build-tests
	@scripts/test-threads $(BUILD) $(PYTEST_FLAGS)

gpu-bundle: build
	@tests/gpu/bundle $(BUILD) $(BUILD)/gpu-check
	@echo "Copy $(BUILD)/gpu-check to a machine with an NVIDIA GPU, and run its check."

gpu-check: build
	@tests/gpu/bundle $(BUILD) $(BUILD)/gpu-check
	$(BUILD)/gpu-check/check $(CHECK_FLAGS)

test-install: build-tests deb portable
	@scripts/packages install
	SWEAT_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest -n 2 tests/install $(PYTEST_FLAGS)

test-vm: build-tests
	@scripts/packages lab vm
	tests/vm/boot $(BUILD) $(PYTEST_FLAGS)

lint:
	@scripts/packages build test lint
	@scripts/lint $(BUILD)

format:
	git ls-files -z '*.c' '*.h' | xargs -0 clang-format -i
	web/prepare npm --prefix web run --silent format

install: build
	meson configure $(BUILD) --prefix=$(PREFIX)
	meson install -C $(BUILD)

dist:
	@scripts/packages dashboard
	@packaging/tarball $(BUILD)/dist

deb:
	@scripts/packages build deb
	@packaging/deb $(BUILD)/dist

portable:
	@scripts/packages build portable
	@packaging/portable/build $(BUILD)/portable

clean:
	rm -rf $(BUILD)
