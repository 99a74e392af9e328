// Does for good what its argument names. A comment at the end of a line marks it for the tests.
using System;
using System.Collections.Generic;
using System.Linq.Expressions;
using System.Runtime.CompilerServices;
using System.Threading;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Hosting;
using Microsoft.Extensions.Hosting;
using Microsoft.Extensions.Logging;

namespace Shop;

interface IPriced { int Price(int count); }

struct Item : IPriced { public int Price(int count) => count + 1; }

class Cart<T> where T : IPriced {
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long Total(T item, int count) {
        long sum = 1;
        for (int i = 0; i < count; i++) sum = sum * 31 + item.Price(i); // total
        return sum;
    }
}

static class Program {
    static readonly object Gate = new();
    static long kept;
    static object garbage;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Checkout() {
        kept += Cart<Item>.Total(new Item(), 900); // checkout
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Handle() {
        try { throw new InvalidOperationException(); } catch (InvalidOperationException) {
            for (int i = 0; i < 5000; i++) Checkout(); // handle
        }
    }

    static void Contend() {
        Monitor.Enter(Gate);
        new Thread(() => { lock (Gate) kept++; }).Start(); // lock
        Thread.Sleep(TimeSpan.FromHours(1)); // sleep
    }

    static void Serve() {
        var builder = WebApplication.CreateBuilder();
        builder.Logging.ClearProviders();
        builder.WebHost.UseUrls("http://127.0.0.1:0");
        var app = builder.Build();
        app.MapGet("/", async () => {
            await System.Threading.Tasks.Task.Yield();
            for (int i = 0; i < 50000; i++) Checkout(); // route
            return "done";
        });
        app.Start();
        foreach (var address in app.Urls) Console.WriteLine(address);
        Thread.Sleep(Timeout.Infinite); // forever
    }

    static void Main(string[] arguments) {
        Expression<Func<int, int>> rule = age => age * 3 + 1;
        Func<int, int> compiled = rule.Compile();
        var digits = new char[64];
        IPriced boxed = new Item();
        var items = new List<Item>(new Item[500]);
        Action<Item> visit = item => Checkout(); // visit
        Action work = new Dictionary<string, Action> {
            ["plain"] = () => Checkout(), // plain
            ["callback"] = () => items.ForEach(visit), // callback
            ["handler"] = () => Handle(), // handler
            ["contend"] = Contend,
            ["generate"] = () => kept += rule.Compile()(3), // endless-compiling
            ["generated"] = () => kept += compiled(3),
            ["throw"] = () => { try { int.Parse("x"); } catch (FormatException) { } }, // throwing
            ["try"] = () => int.TryParse("x", out _),
            ["allocate"] = () => garbage = new byte[80000], // collecting
            ["collect"] = () => GC.Collect(),
            ["count"] = () => {
                for (int i = 0; i < 7; i++) GC.Collect();
                Console.WriteLine(GC.CollectionCount(0));
                Thread.Sleep(Timeout.Infinite);
            },
            ["format"] = () => Math.Sqrt(kept++).TryFormat(digits, out _, "F9"),
            ["interface"] = () => kept += Cart<IPriced>.Total(boxed, 900),
            ["serve"] = Serve,
            ["rest"] = () => { for (int i = 0; i < 3000; i++) Checkout(); Thread.Sleep(5); },
        }[arguments[0]];
        if (arguments[0] != "serve") Console.WriteLine("ready");
        while (true) work(); // main
    }
}
