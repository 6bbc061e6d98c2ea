# The front door. CMake does the building; see docs/building.md for the variables.
BUILD ?= build
CUDA ?= AUTO
CUDA_ARCHS ?= local
SHARED ?= OFF
PYTHON_PACKAGE ?= ON
MPI ?= OFF
CMAKE_FLAGS ?=

# Passed through the environment, so that any file name stays one word.
export DEMO_VOLUME := $(value VOLUME)
export DEMO_LEVEL := $(value LEVEL)
unexport VOLUME LEVEL
MAKEOVERRIDES :=

configure = cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING -DCUBRICK_CUDA=$(CUDA) \
	'-DCUBRICK_CUDA_ARCHS=$(CUDA_ARCHS)' -DBUILD_SHARED_LIBS=$(SHARED) -DCUBRICK_MPI=$(MPI) $(CMAKE_FLAGS)
configure_all = $(configure) -DCUBRICK_TESTS=ON -DCUBRICK_MPI=ON -DCUBRICK_PYTHON=$(PYTHON_PACKAGE) \
	-DPython_EXECUTABLE=$(abspath $(BUILD))/venv/bin/python

.PHONY: build demo test wheel bench build-all gpu-bundle lint format clean
.NOTPARALLEL:

build:
	$(configure) -DCUBRICK_TESTS=OFF
	cmake --build $(BUILD) --target cubrick-cli cubrick-demo cubrick-shared \
		$(if $(filter ON,$(MPI)),cubrick-mpi-cli cubrick-mpi-shared)

demo:
	@if [ "$${DEMO_VOLUME:+given}" != "$${DEMO_LEVEL:+given}" ]; then echo "Give both or neither: make demo VOLUME=file LEVEL=n" >&2; exit 2; fi
	@scripts/install-packages build
	$(configure)
	cmake --build $(BUILD) --target cubrick-demo
	@$(BUILD)/bin/cubrick-demo $(BUILD)/demo.ply $${DEMO_VOLUME:+"$$DEMO_VOLUME" "$$DEMO_LEVEL"}

build-all:
	@scripts/install-packages build test mpi
	@scripts/install-python-tools $(BUILD)/venv imagecodecs nanobind nibabel pynrrd pytest tifffile trimesh
	$(configure_all)
	cmake --build $(BUILD)

test: build-all
	ctest --test-dir $(BUILD) --output-on-failure
	CUBRICK_BUILD=$(BUILD) $(BUILD)/venv/bin/pytest -q tests/interop $(if $(filter ON,$(PYTHON_PACKAGE)),tests/python)

wheel:
	@scripts/install-packages build wheel
	scripts/make-wheel $(BUILD) $(CUDA) '$(CUDA_ARCHS)'

bench: build-all
	$(BUILD)/bin/cubrick-bench '--benchmark_filter=$(or $(FILTER),.)'

gpu-bundle: CUDA = ON
gpu-bundle: SHARED = ON
gpu-bundle: build-all
	@scripts/install-packages bundle
	scripts/make-gpu-bundle $(BUILD)

lint: build-all
	@scripts/install-packages lint
	$(configure_all) -B $(BUILD)/lint -DCUBRICK_UNITY=OFF
	scripts/lint $(BUILD)

format:
	@scripts/install-packages lint
	git ls-files -z '*.c' '*.h' '*.cpp' '*.hpp' '*.cu' '*.cuh' | xargs -0 clang-format-22 -i

clean:
	rm -rf build
