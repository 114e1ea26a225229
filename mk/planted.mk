# Known faults, planted in seeded models, against the causes that replay names. For more: make planted SEEDS=1-500
.PHONY: planted

planted: $(BUILD)/batchproof test-packages
	@scripts/need-packages python
	tests/with-postgres python3 -B -m tests.planted.measure $(BUILD)/batchproof $(or $(SEEDS),1-60)
