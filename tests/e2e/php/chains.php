<?php
// Spins for good under the chain of calls that the first argument names.
namespace Shop;

class Cart {
    function total(int $count): int {
        $sum = 1;
        for ($i = 0; $i < $count; $i++) $sum = $i % 3 ? ($sum * 31 + $i) & 0xffffff : $sum >> 1; // total
        return $sum;
    }
}

function checkout(Cart $cart): int {
    return $cart->total(100000) + 1; // checkout
}

function prices(Cart $cart): \Generator {
    yield checkout($cart); // prices
}

function all_prices(Cart $cart): \Generator {
    yield from prices($cart); // all_prices
}

$cart = new Cart;
$text = str_repeat("jit ", 100000);
$chains = [
    "plain" => fn() => checkout($cart), // plain
    "callback" => fn() => array_map(function ($cart) { return checkout($cart); }, [$cart]), // callback
    "generator" => fn() => iterator_to_array(all_prices($cart)), // generator
    "fiber" => fn() => (new \Fiber(fn() => checkout($cart)))->start(), // fiber
    "builtin" => fn() => md5($text), // builtin
    "pattern" => fn() => preg_match('/(\w+ )\d/', $text), // pattern
    "sleep" => fn() => sleep(1000), // sleep
];
$work = $chains[$argv[1]];
echo "ready\n";
while (true) $work(); // main
