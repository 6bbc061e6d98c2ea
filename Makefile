# The front door. CMake does the building; see docs/building.md for the variables.
BUILD ?= build
CUDA ?= AUTO
CUDA_ARCHS ?= local
SHARED ?= OFF
CMAKE_FLAGS ?=

# Passed through the environment, so that any file name stays one word.
export DEMO_VOLUME := $(value VOLUME)
export DEMO_LEVEL := $(value LEVEL)
unexport VOLUME LEVEL
MAKEOVERRIDES :=

configure = cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING -DCUBRICK_CUDA=$(CUDA) \
	'-DCUBRICK_CUDA_ARCHS=$(CUDA_ARCHS)' -DBUILD_SHARED_LIBS=$(SHARED) $(CMAKE_FLAGS)

.PHONY: build demo test bench build-all gpu-bundle lint format clean
.NOTPARALLEL:

build:
	$(configure)
	cmake --build $(BUILD) --target cubrick-cli cubrick-demo

demo:
	@if [ "$${DEMO_VOLUME:+given}" != "$${DEMO_LEVEL:+given}" ]; then echo "Give both or neither: make demo VOLUME=file LEVEL=n" >&2; exit 2; fi
	@scripts/install-packages build
	$(configure)
	cmake --build $(BUILD) --target cubrick-demo
	@$(BUILD)/bin/cubrick-demo $(BUILD)/demo.ply $${DEMO_VOLUME:+"$$DEMO_VOLUME" "$$DEMO_LEVEL"}

build-all:
	@scripts/install-packages build test
	$(configure) -DCUBRICK_TESTS=ON
	cmake --build $(BUILD)

test: build-all
	ctest --test-dir $(BUILD) --output-on-failure
	@scripts/install-python-tools $(BUILD)/venv imagecodecs nibabel pynrrd pytest tifffile trimesh
	CUBRICK_PROGRAM=$(BUILD)/bin/cubrick $(BUILD)/venv/bin/pytest -q

bench: build-all
	$(BUILD)/bin/cubrick-bench '--benchmark_filter=$(or $(FILTER),.)'

gpu-bundle: CUDA = ON
gpu-bundle: SHARED = ON
gpu-bundle: build-all
	@scripts/install-packages bundle
	scripts/make-gpu-bundle $(BUILD)

lint: build-all
	@scripts/install-packages lint
	scripts/lint $(BUILD)

format:
	@scripts/install-packages lint
	git ls-files -z '*.cpp' '*.hpp' '*.cu' '*.cuh' | xargs -0 clang-format-22 -i

clean:
	rm -rf build
