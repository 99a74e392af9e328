<?php
// Runs for good the trouble that the first argument names, or with a second argument its cure.
function guarded(int $count): int {
    for ($i = $sum = 0; $i < $count; $i++) { // blacklisted
        try { $sum = ($sum + $i * 7) % 1009; } finally { $sum++; }
    }
    return $sum;
}

function unguarded(int $count): int {
    for ($i = $sum = 0; $i < $count; $i++) $sum = ($sum + $i * 7) % 1009 + 1;
    return $sum;
}

function parse(int $depth, bool $throws): ?int {
    if ($depth) return parse($depth - 1, $throws);
    return $throws ? throw new ValueError("no number") : null;
}

function link_nodes(bool $in_circles): void {
    static $kept = [];
    if (!$kept) for ($i = 0; $i < 5000; $i++) $kept[] = (object) ["name" => [$i, (object) []]];
    for ($i = 0; $i < 1000; $i++) (function () use (&$kept) {})();
    $node = (object) ["all" => $kept];
    $node->self = $in_circles ? $node : null;
    unset($node);
    if ($in_circles) gc_collect_cycles();
}

$is_cured = isset($argv[2]);
$work = [
    "blacklisted-loop" => fn() => $is_cured ? unguarded(50000) : guarded(50000),
    "jit-off" => fn() => unguarded(50000),
    "throwing" => function () use ($is_cured) { try { parse(60, !$is_cured); } catch (ValueError) {} },
    "collecting" => fn() => link_nodes(!$is_cured),
    "code-cache-full" => fn() => f40(range(0, 7), "text"),
][$argv[1]];
if ($argv[1] == "code-cache-full") {
    $file = tempnam(".", "filler");
    $body = str_repeat('$a[$i & 7] += $i * 3 + strlen($s);', 30);
    file_put_contents($file, "<?php " . implode(array_map(fn($n) =>
        "function f$n(\$a, \$s) { for (\$i = 0; \$i < 500; \$i++) { $body } return \$a; }", range(1, 40))));
    require $file;
    foreach (range(1, 40) as $n) "f$n"(range(0, 7), "text");
}
for ($i = 0; $i < 200; $i++) $work();
echo "ready\n";
while (true) $work();
