// The arguments start as integers, and one after another turn into other things.
function price(count, each, rate, fee) {
    return count * each + rate * fee;
}

const order = [1, 2, 3, 4];
for (const value of [1, 1.5, true, "7"]) {
    for (const index of order.keys()) {
        order[index] = value;
        for (let round = 0; round < 300000; round++)
            price(order[0], order[1], order[2], order[3]);
    }
}
