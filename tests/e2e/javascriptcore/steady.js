// A healthy program: the same work on the same types, over and over.
function distance(a, b) {
    return Math.hypot(a.x - b.x, a.y - b.y);
}

const points = Array.from({ length: 100 }, (_, index) => ({ x: index + 0.5, y: index / 3 + 0.25 }));
let length = 0;
for (let round = 0; round < 2000; round++) {
    const sorted = points.toSorted((a, b) => distance(a, points[50]) - distance(b, points[50]));
    length += JSON.stringify(sorted[round % 100]).length;
}
print(length);
