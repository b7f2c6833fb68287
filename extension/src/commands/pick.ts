import { type QuickInputButton, type QuickPickItem, ThemeIcon, window } from "vscode";

export function button(icon: string, tooltip: string): QuickInputButton {
  return { iconPath: new ThemeIcon(icon), tooltip };
}

interface Options<Item> {
  title: string;
  placeholder: string;
  items: Item[];
  active?: Item;
}

/** A quick pick that also ends when one of an item's buttons is pressed. */
export function pick<Item extends QuickPickItem>({ active, ...options }: Options<Item>) {
  const picker = Object.assign(window.createQuickPick<Item>(), options, { matchOnDescription: true });
  if (active) picker.activeItems = [active];
  return new Promise<{ item?: Item; button?: QuickInputButton }>((resolve) => {
    picker.onDidAccept(() => resolve({ item: picker.selectedItems[0] }));
    picker.onDidTriggerItemButton(resolve);
    picker.onDidHide(() => resolve({}));
    picker.show();
  }).finally(() => picker.dispose());
}
