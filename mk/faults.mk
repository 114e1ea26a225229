# `make faults` spoils a real PostgreSQL and the process in many ways. ONLY=signal keeps the tests with that word.
.PHONY: faults

faults: $(BUILD)/batchproof test-packages
	@scripts/need-packages python
	BATCHPROOF=$(abspath $(BUILD)/batchproof) tests/with-postgres python3 -B -m unittest discover -v -s tests/faults \
		$(if $(ONLY),-k '$(ONLY)')
