// Runs one slow way of doing some work until it is killed, or with "fixed" a quick way.
// Usage: slow.js KIND [fixed]. A comment that is a kind's name marks a line at fault.
const [kind, twin] = process.argv.slice(2);
const isFixed = twin === "fixed";
const many = (count, make) => Array.from({ length: count }, (_, i) => make(i));

const kinds = {
    reoptimized() {
        let generation = 0;
        const Tariff = function () {};
        function bill(tariff) { // reoptimized
            let sum = 0;
            for (let i = 0; i < 600000; i++) sum = (sum + tariff.rate(i)) | 0;
            return sum;
        }
        const tariff = new Tariff();
        Tariff.prototype.rate = (units) => units & 7;
        return () => {
            if (!isFixed) Tariff.prototype[`note${generation++}`] = () => 0;
            return bill(tariff);
        };
    },

    megamorphic() {
        function Row(column) {
            this[column] = this.hits = 0;
        }
        const rows = many(5000, (i) => new Row(isFixed ? "column" : `column${i % 16}`));
        function hit(row, count) {
            row.hits = count; // megamorphic
        }
        return function touch() {
            for (let i = 0; i < rows.length; i++) hit(rows[i], i);
        };
    },

    late() {
        const tasks = many(4000, (i) => {
            const task = isFixed ? { effort: i, owner: 0, due: 0, urgent: 0, parent: 0 } : { effort: i };
            if (i & 1) task.owner = 1; // adds a field
            if (i & 2) task.due = 1;
            if (i & 4) task.urgent = 1;
            if (i & 8) task.parent = 1;
            return task;
        });
        return function plan() {
            let sum = 0;
            for (let i = 0; i < tasks.length; i++) sum += tasks[i].effort; // late
            return sum;
        };
    },

    calls() {
        const steps = many(3000, (i) => new Function("x", `return x + ${i % 12}`).bind());
        const amounts = many(3000, (i) => i % 12);
        // A mispredicted jump costs at its target, so they come in runs, and are bound.
        const few = many(3000, (i) => steps[Math.floor(i / 250)]);
        return function apply() {
            let value = 0;
            if (isFixed) for (let i = 0; i < amounts.length; i++) value += amounts[i];
            else for (let i = 0; i < few.length; i++) value = few[i](value); // calls
            return value;
        };
    },

    dictionary() {
        const points = many(4000, (i) => {
            const point = isFixed ? {} : Object.create(null);
            point.x = i & 63;
            point.y = 2;
            return point;
        });
        return function area() {
            let sum = 0;
            for (let i = 0; i < points.length; i++) sum += points[i].x * points[i].y; // dictionary
            return sum;
        };
    },

    deleted() {
        class Session { token = "t"; hits = 1; cost = 2; }
        const sessions = many(4000, () => new Session());
        for (const session of sessions)
            if (isFixed) session.token = undefined;
            else delete session.token;
        return function load() {
            let sum = 0;
            for (let i = 0; i < 4000; i++) sum += sessions[i].hits * sessions[i].cost; // deleted
            return sum;
        };
    },

    accessor() {
        const LABEL = { get() { return `#${this.size}`; } };
        class Box { label = ""; size = 1; weight = 2; }
        class LabelledBox { size = 1; weight = 2; get label() { return `#${this.size}`; } }
        const boxes = many(4000, () =>
            isFixed ? new LabelledBox() : Object.defineProperty(new Box(), "label", LABEL));
        return function pack() {
            let sum = 0;
            for (let i = 0; i < 4000; i++) sum += boxes[i].size * boxes[i].weight; // accessor
            return sum;
        };
    },

    species() {
        const queue = many(300, (i) => i);
        if (!isFixed) [].constructor = Array;
        return function rotate() {
            let sum = 0;
            for (let i = 0; i < 200; i++)
                for (const item of queue.slice(i, i + 40)) sum = (sum * 31 + item) % 1009; // species
            return sum;
        };
    },

    // A table that is filled as it is first read has been read out of bounds, and is none the worse.
    memo() {
        const cells = [];
        return function visit() {
            for (let i = 0; i < 3000; i++) (cells[i] ??= { visits: 0 }).visits = i;
        };
    },

    large() {
        const lines = many(6000, (i) => `if (x > ${i}.5) score += x * 0.25;`);
        const size = isFixed ? 100 : lines.length;
        const parts = many(isFixed ? 2 : 1, (i) => new Function("x",
            `let score = 0; ${lines.slice(i * size, (i + 1) * size).join("\n")} return score;`));
        return () => parts[0](9000.5) + parts.at(-1)(9000.5);
    },

    bounds() {
        const levels = many(16, (i) => i);
        const level = (i) => (i >= 0 ? levels[i] : 0);
        return function smooth() {
            let sum = 0;
            for (let i = 0; i < 8000; i++)
                sum += isFixed ? level((i & 15) - 1) : levels[(i & 15) - 1] ?? 0; // bounds
            return sum;
        };
    },

    overrun() {
        const prices = many(400, (i) => i + 0.5);
        const extra = isFixed ? 0 : 1;
        return function highest() {
            let best = 0;
            for (let i = 0; i < prices.length + extra; i++) {
                const price = prices[i] * prices[i] + prices[i]; // overrun
                if (price > best) best = price;
            }
            return best;
        };
    },

    keys() {
        const stock = { bolts: 1, nuts: 2, pins: 3 }, names = Object.keys(stock);
        const amounts = Object.values(stock);
        return function count() {
            let sum = 0;
            for (let i = 0; i < 9000; i++) sum += isFixed ? amounts[i % 3] : stock[names[i % 3]]; // keys
            return sum;
        };
    },

    mixed() {
        const weights = many(4000, (i) => (i % 2 || isFixed ? i : `${i}.5`));
        return function weigh() {
            let sum = 0;
            for (let i = 0; i < weights.length; i++) sum += weights[i] * 2; // mixed
            return sum;
        };
    },

    sparse() {
        const seats = [];
        const gap = isFixed ? 1 : 997;
        for (let i = 0; i <= 3000; i++) seats[(isFixed ? i : 3000 - i) * gap] = i;
        return function taken() {
            let sum = 0;
            for (let i = 0; i < 3000; i++) sum += seats[i * gap]; // sparse
            return sum;
        };
    },

    proxy() {
        const plain = { level: 1 };
        const state = isFixed ? plain : new Proxy(plain, { get: (target, key) => target[key] });
        return function poll() {
            let sum = 0;
            for (let i = 0; i < 9000; i++) sum += state.level; // proxy
            return sum;
        };
    },

    scope() {
        if (isFixed) return kinds.arithmetic();
        return function render() {
            let sum = 0;
            with ({ width: 1 }) for (let i = 0; i < 9000; i++) sum += width; // scope
            return sum;
        };
    },

    collector() {
        const recent = many(30000, (i) => ({ id: i, path: [i, i] }));
        return function renew() {
            for (let i = 0; i < recent.length; i++)
                (isFixed ? recent[i] : recent[i] = { id: 0, path: [[], [], []] }).id = i; // collector
        };
    },

    exceptions() {
        function parse(code) {
            if (code % 3 !== 0) return code;
            if (isFixed) return -1;
            throw new Error("bad code"); // exceptions
        }
        return () => {
            let bad = 0;
            for (let i = 0; i < 3000; i++)
                try { bad += parse(i) < 0; } catch { bad++; }
            return bad;
        };
    },

    compiling() {
        let serial = 0;
        const once = new Function("x", "y", "return x * 2 + y");
        return function formula() {
            let sum = 0;
            for (let i = 0; i < 100; i++)
                sum += (isFixed ? once : new Function("x", `return x * 2 + ${serial++}`))(i, 1); // compiling
            return sum;
        };
    },

    reshaping() {
        return function scrub() {
            let kept;
            for (let i = 0; i < 3000; i++) {
                if (!isFixed || i % 64 === 0) kept = { secret: i, name: "a", age: 3 };
                if (isFixed) kept.secret = undefined;
                else delete kept.secret; // reshaping
            }
            return kept;
        };
    },

    arithmetic() {
        return function mix() {
            let hash = 0;
            for (let i = 0; i < 100000; i++) hash = (hash * 31 + i) & 0xffffff; // arithmetic
            return hash;
        };
    },
};

const round = kinds[kind]();
globalThis.kept = round();
require("fs").writeSync(1, "ready\n");
for (;;) globalThis.kept = round();
