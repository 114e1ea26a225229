# `make conformance-project` holds the project loader against `dbt parse`; PROJECT=DIR takes another project.
.PHONY: conformance conformance-project

conformance: conformance-project

$(BUILD)/describe-project: $(BUILD)/tests/projects/describe.o $(OBJECTS)
	@echo "link $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LINK_FLAGS)

conformance-project: $(BUILD)/batchproof $(BUILD)/describe-project dbt-env
	$(DBT_ENV)/bin/python tests/projects/conformance.py $(BUILD)/batchproof $(BUILD)/describe-project \
		$(DBT_ENV)/bin/dbt $(PROJECT)

-include $(BUILD)/tests/projects/describe.d

# Debian has no actionlint, so it comes from conda-forge unless it is on the PATH.
ACTIONLINT ?= $(or $(shell command -v actionlint),$(BUILD)/actionlint/bin/actionlint)

.PHONY: lint-ci-job

$(BUILD)/actionlint/bin/actionlint:
	micromamba create --quiet --yes --prefix $(abspath $(BUILD))/actionlint --channel conda-forge actionlint

lint-ci-job: $(ACTIONLINT)
	@mkdir -p $(BUILD)
	sed -n '/^name: batchproof$$/,/^```$$/p' docs/ci.md | sed '$$d' >$(BUILD)/ci-job.yml
	sed -n '/^name: batchproof verify$$/,/^```$$/p' docs/verify.md | sed '$$d' >$(BUILD)/verify-job.yml
	$(ACTIONLINT) $(BUILD)/ci-job.yml $(BUILD)/verify-job.yml
