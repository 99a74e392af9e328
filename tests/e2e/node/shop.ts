// The types and comments here vanish when this is compiled, so every line moves.

interface Item {
    [label: string]: number;
    price: number;
}

type Basket = ReadonlyArray<Item>;

declare const console: { log(text: string): void };

function total(basket: Basket): number {
    let sum = 0;

    // Each item has another shape.
    for (let i = 0; i < basket.length; i++) sum += basket[i].price; // hot
    return sum;
}

const plain: Item[] = [];
const mixed: Item[] = [];
for (let i = 0; i < 2000; i++) {
    plain.push({ price: 1 });
    mixed.push({ [`label${i % 20}`]: 0, price: 1 });
}

export function run(rounds: number): void {
    for (let round = 0; round < 5000; round++) total(plain);
    console.log("ready");
    for (let round = 0; round < rounds; round++) total(mixed);
}
