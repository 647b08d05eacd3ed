// Stands in for the tenants, customers, orders and staff that your database already has.

export interface Shop {
  id: string;
  name: string;
}

export interface Order {
  number: number;
  item: string;
  price: number;
}

export interface Customer {
  /** Begins with the shop's id and a slash. */
  id: string;
  name: string;
  shop: Shop;
  orders: Order[];
}

export interface Employee {
  id: string;
  name: string;
  shop: Shop;
  team: 'support' | 'finance';
}

const acme = { id: 'acme', name: 'Acme Kitchen' };
const globex = { id: 'globex', name: 'Globex Outdoor' };

export const shops: Shop[] = [acme, globex];

export const customers: Customer[] = [
  {
    id: 'acme/ada',
    name: 'Ada',
    shop: acme,
    orders: [
      { number: 1041, item: 'Stoneware teapot', price: 38 },
      { number: 1042, item: 'Cast-iron casserole', price: 180 },
      { number: 1043, item: 'Espresso machine', price: 640 },
    ],
  },
  {
    id: 'globex/ben',
    name: 'Ben',
    shop: globex,
    orders: [
      { number: 2071, item: 'Head torch', price: 29 },
      { number: 2072, item: 'Sleeping bag', price: 210 },
      { number: 2073, item: 'Touring kayak', price: 1150 },
    ],
  },
];

export const employees: Employee[] = [
  { id: 'sam@acme.example', name: 'Sam', shop: acme, team: 'support' },
  { id: 'fay@acme.example', name: 'Fay', shop: acme, team: 'finance' },
  { id: 'gus@acme.example', name: 'Gus', shop: acme, team: 'finance' },
  { id: 'ivy@globex.example', name: 'Ivy', shop: globex, team: 'support' },
  { id: 'joe@globex.example', name: 'Joe', shop: globex, team: 'finance' },
  { id: 'kim@globex.example', name: 'Kim', shop: globex, team: 'finance' },
];

export function customerWith(id: string): Customer {
  const customer = customers.find((one) => one.id === id);
  if (!customer) throw new Error(`There is no customer "${id}".`);
  return customer;
}
