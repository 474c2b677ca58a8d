import { type DOMElement, measureElement } from 'ink';
import { createContext, type RefObject, use, useEffect, useRef } from 'react';

/** A click or a turn of the wheel, at a cell counted from 0. */
export interface MouseEvent {
  x: number;
  y: number;
  /** 1 is down and -1 is up. 0 is a click. */
  wheel: number;
}

export interface MouseHandlers {
  /** The row is counted from the top of the box. */
  click?(row: number): void;
  wheel?(by: number): void;
}

interface Area {
  box: RefObject<DOMElement | null>;
  handlers: RefObject<MouseHandlers | undefined>;
}

export type MouseAreas = Set<Area>;
export const MouseContext = createContext<MouseAreas>(new Set());

/** The ref for a Box that answers to the mouse. */
export function useMouseArea(latest: MouseHandlers | undefined): RefObject<DOMElement | null> {
  const areas = use(MouseContext);
  const box = useRef<DOMElement>(null);
  const handlers = useRef(latest);
  handlers.current = latest;
  useEffect(() => {
    const area = { box, handlers };
    areas.add(area);
    return () => void areas.delete(area);
  }, [areas]);
  return box;
}

/** Hands the event to the box under the pointer. */
export function deliverMouse(areas: MouseAreas, { x, y, wheel }: MouseEvent): void {
  for (const { box, handlers } of areas) {
    if (!box.current || !handlers.current) continue;
    const place = measureElement(box.current);
    if (x < place.x || x >= place.x + place.width || y < place.y || y >= place.y + place.height) continue;
    if (wheel) handlers.current.wheel?.(wheel);
    else handlers.current.click?.(y - place.y);
    return;
  }
}
