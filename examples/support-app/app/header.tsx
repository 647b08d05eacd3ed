import Link from 'next/link';
import type { Shop } from '../lib/shops';

export function Header({ shop, title, person }: { shop: Shop; title: string; person: string }) {
  return (
    <header className="bar">
      <span className="logo" aria-hidden>
        {shop.name[0]}
      </span>
      <h1>
        {shop.name} <small>{title}</small>
      </h1>
      <span className="muted">{person}</span>
      <Link href="/">Switch</Link>
    </header>
  );
}
