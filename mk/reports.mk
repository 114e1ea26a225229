# The reports, as other programs read them: a schema validator, GitHub's Markdown parser, junitparser and Chromium.
REPORTS_ENV ?= $(BUILD)/python/reports

.PHONY: reports-env test-reports screenshot

reports-env:
	@scripts/need-packages browser
	@scripts/python-env $(REPORTS_ENV) playwright jsonschema cmarkgfm junitparser pytest

test-reports: $(BUILD)/batchproof reports-env
	BATCHPROOF=$(abspath $(BUILD)/batchproof) $(REPORTS_ENV)/bin/pytest -q -p no:cacheprovider tests/reports

screenshot: $(BUILD)/batchproof reports-env
	cd $(BUILD) && ./batchproof demo >/dev/null
	$(REPORTS_ENV)/bin/python tests/reports/browser.py $(BUILD)/batchproof-demo/report.html docs/report.png
