"""`LLM_STATS_V1` blocks: what an agent says it spent, where the host records nothing."""
