# `make conformance-jinja` holds the expected values of the template tests against Jinja itself.
.PHONY: conformance conformance-jinja

conformance: conformance-jinja

conformance-jinja: dbt-env
	$(DBT_ENV)/bin/python -B tests/jinja/check_cases.py
