<?php
// Spends time in traces, in a blacklisted loop, in builtins and in generators.
function numbers($count) { for ($i = 0; $i < $count; $i++) yield $i % 3 ? $i : "$i.5"; }
function more($count) { yield from numbers($count); }
function sum($values) { $sum = 0; foreach ($values as $value) $sum += $value; return $sum; }
function guarded() { for ($i = $n = 0; $i < 2000; $i++) try { $n += $i; } finally { $n++; } }

for ($round = 0; ; $round++) {
    sum(array_map(fn($value) => preg_match('/\d\./', $value), iterator_to_array(more(500))));
    for ($i = 0; $i < 20; $i++) sum(range(0, 500));
    guarded();
    if ($round == 300) echo "warm\n";
}
