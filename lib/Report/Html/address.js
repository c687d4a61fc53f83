// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Keeps what the page shows in its address, as in #function=main&kernel=conv_3&filter=conv.

class Address {
  constructor(functions, restore) {
    this.functions = functions;
    addEventListener("popstate", () => {
      this.gesture = null;
      restore(this.read());
    });
  }

  // Names outlast a new estimate better than positions do. A repeated one gets a number: add, add~2.
  static names(things) {
    const names = new Set(), counts = new Map();
    for (const {name} of things) {
      let count = counts.get(name) ?? 1, unique = name;
      while (names.has(unique)) unique = `${name}~${++count}`;
      counts.set(name, count);
      names.add(unique);
    }
    return [...names];
  }

  // What the report does not have is undefined.
  read() {
    const fields = new URLSearchParams(location.hash.slice(1));
    const find = (key, things) => things[Address.names(things).indexOf(fields.get(key))];
    const func = find("function", this.functions);
    return {func, kernel: func && find("kernel", func.kernels), filter: fields.get("filter") ?? ""};
  }

  // A run of one gesture, such as typing, is one step back.
  write({func, kernel, filter}, gesture) {
    const name = (thing, things) => Address.names(things)[things.indexOf(thing)];
    const fields = new URLSearchParams({function: name(func, this.functions)});
    if (kernel) fields.set("kernel", name(kernel, func.kernels));
    if (filter) fields.set("filter", filter);
    // A notebook's frame has no address, and its history is the notebook's.
    if (location.protocol === "about:" || location.hash === `#${fields}`) return;
    try {
      history[gesture && gesture === this.gesture ? "replaceState" : "pushState"](null, "", `#${fields}`);
    } catch {
      // A sandbox refuses, and so does Safari while a key is held. The page works without.
    }
    this.gesture = gesture;
  }
}
