<?php
// Two callers share one helper, three to one. At a line of input it prints the state of the JIT.
function helper(int $count): int {
    for ($i = $sum = 0; $i < $count; $i++) $sum = $i % 3 ? ($sum * 31 + $i) & 0xffff : $sum >> 1;
    return $sum;
}
function often(): int { return helper(3000) + 1; }
function seldom(): int { return helper(1000) + 1; }

stream_set_blocking(STDIN, false);
echo "ready\n";
for ($calls = 0; !feof(STDIN); ) {
    for ($i = 0; $i < 500; $i++) $calls += often() + seldom();
    if (fgets(STDIN)) {
        stream_set_blocking(STDIN, true);
        echo json_encode(opcache_get_status(false)["jit"]), "\n";
        fgets(STDIN);
        exit;
    }
}
